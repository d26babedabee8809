# Publishes the site on each push. In the repository's Settings > Pages, choose "GitHub Actions".
# A GitHub Pages site is public, even if its repository is private.
name: Publish the site

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read
  pages: write
  id-token: write

concurrency:
  group: pages

jobs:
  publish:
    runs-on: ubuntu-latest
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      # The name alone would install whatever anyone has put on PyPI under it.
      - name: Check where samplebook comes from
        run: |
          if ! grep -Eiq '^samplebook(\[[^]]*\])? *@ *[a-z+]+:' requirements.txt; then
            echo "::error::requirements.txt needs a line of the form: samplebook @ git+https://ADDRESS"
            exit 1
          fi
      - run: pip install -r requirements.txt
      - run: samplebook build
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _site
      - id: deployment
        uses: actions/deploy-pages@v5
