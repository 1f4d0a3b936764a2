"""Houses seen in the first person, drawn on the device as Habitat draws them."""
