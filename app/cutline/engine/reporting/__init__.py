"""How well an exam measured the people who really sat it."""
