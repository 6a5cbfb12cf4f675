package weft.provider.rsocket;

/** The 32-bit notices: an operation in the top three bits, and its value. */
final class Messages {
    static final int DATA = 0;
    static final int SGL = 4;
    static final int IOMAP = 6;
    static final int CONTROL = 7;

    /** Values of {@link #CONTROL}. */
    static final int DISCONNECT = 0;

    static final int SHUTDOWN = 2;

    /** Sequence numbers have 16 bits, and wrap. */
    static final int SEQUENCE_MASK = 0xffff;

    private static final int VALUE_BITS = 29;

    private Messages() {}

    static int of(int operation, int value) {
        return operation << VALUE_BITS | value;
    }

    static int operation(int message) {
        return message >>> VALUE_BITS;
    }

    static int value(int message) {
        return message & ((1 << VALUE_BITS) - 1);
    }
}
