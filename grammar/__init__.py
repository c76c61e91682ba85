"""The grammar of `.game` files, and its highlighting for editors."""
