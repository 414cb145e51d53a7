# Publishes the course to GitHub Pages. First choose Settings > Pages > Source > GitHub Actions.
# To publish part of it, set the repository variable SITE_ARGS: --lessons 00 01 --no-solutions
name: Site

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - run: pip install ".[site]"
      - name: Build the site
        env:
          SITE_ARGS: ${{ vars.SITE_ARGS }}
        run: |
          read -ra options <<< "$SITE_ARGS"
          fishcps site site "${options[@]}"
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site

  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
