package weft.provider.mpxy.daemon;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import weft.provider.mpxy.channel.ClientChannels;
import weft.provider.mpxy.channel.MixChannel;

/** The messages that wait for room on one channel. */
final class MixWriter {
    private final MixChannel channel;
    private final ArrayDeque<ByteBuffer> messages = new ArrayDeque<>();

    MixWriter(MixChannel channel) {
        this.channel = channel;
    }

    void add(ByteBuffer message) {
        messages.add(message);
    }

    int size() {
        return messages.size();
    }

    /** Drops the messages if the channel fails, because a failed socket is reported as writable for ever. */
    void flush(ClientChannels channels) throws IOException {
        while (!messages.isEmpty()) {
            try {
                channels.write(channel, messages.getFirst());
            } catch (IOException e) {
                messages.clear();
                throw e;
            }
            if (messages.getFirst().hasRemaining()) {
                return;
            }
            messages.removeFirst();
        }
    }
}
