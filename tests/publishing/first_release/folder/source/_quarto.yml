project:
  output-dir: _site
  # Only these documents are published, with the files that they link to.
  render:
    - /reports/**/*.qmd

website:
  title: Statistics reports
