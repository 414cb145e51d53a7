from fishcps.tools.cli import main

main()
