"""Arrays in, estimates out. Each array holds one value per comparison; NaN means undefined."""
