"""The people benchmark: generated clips with known events and faces, on which any judge can be measured."""
