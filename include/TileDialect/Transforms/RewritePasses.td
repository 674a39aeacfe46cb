// Passes that rewrite tile ops into other tile ops.
