// Passes that restructure loops.
