"""Results for people: an HTML page, and tables for papers and spreadsheets."""
