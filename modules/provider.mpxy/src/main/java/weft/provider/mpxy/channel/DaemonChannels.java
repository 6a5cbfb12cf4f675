package weft.provider.mpxy.channel;

import java.io.IOException;
import java.nio.ByteBuffer;
import weft.device.Host;

/** A client's end of its channels. Any thread may ring a doorbell; the other calls need one thread at a time. */
public interface DaemonChannels {
    /** Takes what the daemon sends unasked, on a thread that holds no lock. */
    interface Watcher {
        /** A whole event, which is valid during the call. */
        void onEvent(ByteBuffer event);

        /** The daemon has completed work of a queue pair that asked for a doorbell. */
        void onDoorbell(int doorbell);

        /** The daemon has hung up. */
        void onEnd();
    }

    /** Begins to watch, once {@code IA_OPEN} has been answered. */
    void start(Host host, Watcher watcher) throws IOException;

    /** Writes all of a buffer. */
    void write(MixChannel channel, ByteBuffer source) throws IOException;

    /** Fills a buffer from the operation channel. */
    void readAnswer(ByteBuffer target) throws IOException;

    /** Allocates zeroed, page-aligned memory, and sends it ahead of the request that names it. */
    MixWindow share(long size) throws IOException;

    /** Rings the daemon's doorbell for a queue pair. Neither blocks nor allocates. */
    void ringDoorbell(int pair);

    /** Makes the daemon see a hang-up at once, but frees nothing. A simulated daemon does not need this. */
    default void abandon() {}

    void close();
}
