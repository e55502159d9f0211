"""What long or concurrent work needs: durable jobs, locks and progress reports."""
