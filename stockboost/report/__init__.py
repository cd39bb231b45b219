"""Results as people read them: terminal text, CSV, charts and one offline HTML page."""
