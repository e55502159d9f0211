"""What every app uses to report on itself: trace ids, timings and health checks."""
