"""The story world: tracks who is where and who believes what, and builds stories from that."""
