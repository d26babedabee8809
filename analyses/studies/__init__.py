"""One file for each study, named as users type it. Each holds a function and its result."""
