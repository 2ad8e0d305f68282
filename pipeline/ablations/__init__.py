"""Tables 5 and 6, and our additions taken away: `taps3d ablate`."""
