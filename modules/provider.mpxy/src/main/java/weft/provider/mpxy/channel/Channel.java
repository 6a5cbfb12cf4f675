package weft.provider.mpxy.channel;

/** The two channels that carry messages. The third, for transmitting, carries only bells and shared memory. */
public enum Channel {
    OPERATION,
    EVENT
}
