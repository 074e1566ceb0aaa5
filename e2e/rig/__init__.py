"""Real agent clients, cut off from the network and talking to a scripted model."""
