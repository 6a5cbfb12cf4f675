package weft.provider.mpxy.channel;

import java.io.IOException;
import java.nio.ByteBuffer;

/** The daemon's end of one client's channels. Nothing blocks. Used under the daemon's lock. */
public interface ClientChannels {
    /** Takes the channels' events. */
    interface Watcher {
        /** Runs repeatedly while a channel is ready for what {@link #want} asked, or the client has hung up. */
        void onReady(MixChannel channel, boolean hungUp);

        /** The client has posted to a queue pair that asked for a doorbell. */
        void onDoorbell(int doorbell);
    }

    /** Who the client is, for the log. */
    String describe();

    /** The id of the user whose quotas apply. Clients of unknown users share -1. */
    int user();

    /** Begins to watch for input. */
    void start(Watcher watcher) throws IOException;

    /** Sends the answer to {@code IA_OPEN}, and with it the other channels. */
    void open(ByteBuffer answer) throws IOException;

    /** Returns the bytes read, which may be 0, or -1 at the end. */
    int read(MixChannel channel, ByteBuffer target) throws IOException;

    /** Writes as much as there is room for. */
    void write(MixChannel channel, ByteBuffer source) throws IOException;

    /** Replaces what a channel is watched for. */
    void want(MixChannel channel, boolean readable, boolean writable) throws IOException;

    /** Maps the memory that the client sent ahead of its request. */
    MixWindow takeWindow(long size) throws IOException;

    /** Drops the memory that the client sent, if the request has not taken it. */
    void dropWindow();

    /** Rings the client's doorbell for a queue pair. */
    void ringDoorbell(int pair);

    void close();
}
