package weft.provider.rsocket.wire;

/** rsocket's 32-bit messages: an operation in the top three bits, and a value in the rest. */
public final class RsocketMessages {
    public static final int DATA = 0;
    public static final int SGL = 4;
    public static final int IOMAP = 6;
    public static final int CONTROL = 7;

    /** Values of {@link #CONTROL}. */
    public static final int DISCONNECT = 0;

    public static final int SHUTDOWN = 2;

    /** Sequence numbers have 16 bits, and wrap. */
    public static final int SEQUENCE_MASK = 0xffff;

    private static final int VALUE_BITS = 29;

    private RsocketMessages() {}

    public static int of(int operation, int value) {
        return operation << VALUE_BITS | value;
    }

    public static int operation(int message) {
        return message >>> VALUE_BITS;
    }

    public static int value(int message) {
        return message & ((1 << VALUE_BITS) - 1);
    }
}
