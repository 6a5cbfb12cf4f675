/** The layouts of o2iblnd's and LNet's messages, with their encoders and checking decoders. No I/O happens here. */
package weft.provider.o2ib.wire;
