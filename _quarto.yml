project:
  output-dir: _site
  render:
    - /reports/*.qmd

website:
  title: samplebook
  description: >-
    Worked reports on the bootstrap, order statistics and density estimation. Every number,
    figure and conclusion is computed from the data, so each report can be run again on yours.
