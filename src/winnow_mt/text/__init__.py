"""Languages, scripts, sentences, and turning files into text."""
