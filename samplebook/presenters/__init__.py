"""Each study's tables and figures. The words around them are in templates/sections."""
