package weft.provider.o2ib.wire;

import org.jspecify.annotations.Nullable;

/** The types of message, with their codes and least lengths. */
public enum MessageType {
    CONNREQ(0xc0, 56),
    CONNACK(0xc1, 56),
    NOOP(0xd0, 48),
    IMMEDIATE(0xd1, 120),
    PUT_REQ(0xd2, 128),
    PUT_NAK(0xd3, 60),
    PUT_ACK(0xd4, 72),
    PUT_DONE(0xd5, 60),
    GET_REQ(0xd6, 136),
    GET_DONE(0xd7, 60);

    private static final @Nullable MessageType[] BY_CODE = new MessageType[256];

    static {
        for (MessageType type : values()) {
            BY_CODE[type.code] = type;
        }
    }

    final int code;
    final int leastLength;

    MessageType(int code, int leastLength) {
        this.code = code;
        this.leastLength = leastLength;
    }

    public static @Nullable MessageType of(int code) {
        return BY_CODE[code];
    }
}
