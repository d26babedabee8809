"""One file for each study, with its tables and figures. Its words are in templates/sections."""
