"""Static analysis of source code and bytecode, and helpers that build syntax trees."""
