package weft.provider.mpxy.channel;

/** The two channels that carry messages. The third, for transmitting, carries only doorbells and shared memory. */
public enum MixChannel {
    OPERATION,
    EVENT
}
