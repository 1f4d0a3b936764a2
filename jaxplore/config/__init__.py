"""Reading, merging and migrating configs. Each section's keys live beside the code that reads them."""
