"""What every stage runs on: configs, the device, seeds, storage and workers."""
