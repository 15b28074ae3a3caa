"""Compile LLVM IR to a code object through flatsel's shared library.

Usage: python3 compile_ir.py libflatsel_c.so gfx942 kernel.ll kernel.hsaco
"""

import ctypes
import sys
from ctypes import POINTER, byref, c_char_p, c_size_t, c_uint32, c_void_p
from pathlib import Path

CODE_OBJECT = 0


class Error(ctypes.Structure):
    """FlatselError."""

    _fields_ = (("kind", ctypes.c_int), ("line", c_uint32), ("message", c_char_p))


class Bytes(ctypes.Structure):
    """FlatselBytes."""

    _fields_ = (("data", c_void_p), ("size", c_size_t))


class FlatselError(Exception):
    """A call of the library failed."""


def load(path: str) -> ctypes.CDLL:
    """The library, with the signatures of the functions that are used here."""
    library = ctypes.CDLL(path)
    library.flatsel_target_new.argtypes = [c_char_p, c_char_p, c_uint32, POINTER(c_void_p)]
    library.flatsel_compile_ir.argtypes = [c_void_p, c_char_p, c_size_t, c_uint32, POINTER(Bytes)]
    library.flatsel_target_new.restype = library.flatsel_compile_ir.restype = c_void_p
    library.flatsel_target_free.argtypes = library.flatsel_error_free.argtypes = [c_void_p]
    library.flatsel_bytes_free.argtypes = [Bytes]
    return library


def check(library: ctypes.CDLL, error: int | None) -> None:
    """Turn an error value into an exception, and free it."""
    if error is not None:
        details = Error.from_address(error)
        message = (f"line {details.line}: " if details.line else "") + details.message.decode()
        library.flatsel_error_free(error)
        raise FlatselError(message)


def compile_ir(library: ctypes.CDLL, processor: str, text: bytes) -> bytes:
    """The code object for the kernels of some IR text."""
    target, output = c_void_p(), Bytes()
    check(library, library.flatsel_target_new(processor.encode(), None, 0, byref(target)))
    try:
        check(library, library.flatsel_compile_ir(target, text, len(text), CODE_OBJECT, byref(output)))
        return ctypes.string_at(output.data, output.size)
    finally:
        library.flatsel_bytes_free(output)
        library.flatsel_target_free(target)


def main() -> None:
    """Compile the file that the command line names."""
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    library, processor, source, destination = sys.argv[1:]
    try:
        Path(destination).write_bytes(compile_ir(load(library), processor, Path(source).read_bytes()))
    except (FlatselError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
