"""The stress test: every strategy on every family and dial, to find where adding up scores fails."""
