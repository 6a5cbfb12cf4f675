package weft.provider.o2ib.wire;

import java.util.HexFormat;

/** Messages that a separate encoder built from the protocol's description. A is 10.0.0.1@o2ib, and B 10.0.0.2@o2ib. */
public final class Vectors {
    public static final long A = 0x000500000a000001L;
    public static final long B = 0x000500000a000002L;
    public static final ConnectionParams FROM_A =
            new ConnectionParams(O2ibWire.VERSION_2, 8, 257, A, 0x1111, B, 0x2222);

    private static final String AB = "0100000a00000500 1111000000000000 0200000a00000500 2222000000000000 ";
    private static final String BA = "0200000a00000500 2222000000000000 0100000a00000500 1111000000000000 ";
    private static final String LNET = "0200000a00000500 0100000a00000500 3930000039300000 ";
    private static final String PUT = "ff".repeat(16) + " 4200000000000000 0700000000000000 2800000000000000 ";

    public static final byte[] CONNREQ = hex("911be90b1200c000 3800000000000000 0100000a00000500 1111000000000000"
            + " 0200000a00000500 0000000000000000 0800010100100000");
    public static final byte[] CONNACK = hex("911be90b1200c100 3800000000000000 " + BA + "0800010100100000");
    static final byte[] REJECT = hex("911be90b12000700 2222000000000000 0800010100100000");
    static final byte[] NOOP = hex("911be90b1100d007 30000000819a8f36 " + AB);
    static final byte[] UNSIGNED_NOOP = hex("911be90b1100d007 30000000811a3137 " + AB);
    static final byte[] BIG_NOOP = hex("0be91b910011d007 000000309130e067 000500000a000001 0000000000001111"
            + " 000500000a000002 0000000000002222");
    static final byte[] IMMEDIATE =
            hex("911be90b1200d101 7c00000000000000 " + AB + LNET + "0100000004000000 " + PUT + "77656674");
    static final byte[] PUT_REQ =
            hex("911be90b1200d200 8000000000000000 " + AB + LNET + "0100000000200000 " + PUT + "0500000000000000");
    static final byte[] PUT_ACK = hex("911be90b1200d400 6000000000000000 " + BA + "0500000000000000 0900000000000000"
            + " cdab000002000000 00100000 0000010000000000 00100000 0000030000000000");
    static final byte[] BIG_PUT_ACK = hex("0be91b910012d400 0000006000000000 000500000a000002 0000000000002222"
            + " 000500000a000001 0000000000001111 0500000000000000 0900000000000000 0000abcd00000002"
            + " 00001000 0000000000010000 00001000 0000000000030000");
    static final byte[] PUT_DONE = hex("911be90b1200d500 3c00000000000000 " + AB + "0900000000000000 00200000");
    static final byte[] PUT_NAK = hex("911be90b1200d300 3c00000000000000 " + BA + "0500000000000000 00000000");
    static final byte[] GET_REQ = hex("911be90b1200d600 9400000000000000 " + AB + LNET + "0200000000000000"
            + " 0100000000000000 0200000000000000 4200000000000000 2800000000000000 0020000000000000"
            + " 0600000000000000 cdab000001000000 00200000 0000010000000000");
    static final byte[] GET_DONE = hex("911be90b1200d700 3c00000000000000 " + BA + "0600000000000000 c3ffffff");
    static final byte[] PING_REPLY = hex("676e697007000000 3930000002000000 0000000000000900 0100000000000000"
            + " 0200000a00000500 dec0aa1500000000");

    private Vectors() {}

    private static byte[] hex(String text) {
        return HexFormat.of().parseHex(text.replace(" ", ""));
    }
}
