project:
  output-dir: _site
  # Only these documents are published, with the files that they link to.
  render:
    - /reports/**/*.qmd

website:
  title: Statistics reports

# Settings for every report go here, such as:
# author: Your Name
# papersize: letter
