"""Setting a pass mark with a panel, by the modified Angoff method."""
