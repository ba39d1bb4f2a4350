"""Running strategies over many trajectories, and adding up what happens."""
