// A self-contained tool. Its real `main` is in libTile.so, under another name.

int TILE_TOOL_MAIN(int argc, char **argv);

int main(int argc, char **argv) { return TILE_TOOL_MAIN(argc, argv); }
