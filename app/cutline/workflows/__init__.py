"""Files in, a calibration, report or study out. Commands and jobs share these."""
