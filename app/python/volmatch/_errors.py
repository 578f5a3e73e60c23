"""What the package raises. What a lazy array or a callback raises passes through it unchanged."""


class Error(Exception):
    """The message names the cause and the remedy."""


class InputError(Error, ValueError):
    """A volume, a transform or an option cannot be used."""


class OutputError(Error, OSError):
    """A file cannot be written. One that was there is left as it was."""


class DeviceError(Error, RuntimeError):
    """No such device, a device fault, or too little memory on the device or the host."""
