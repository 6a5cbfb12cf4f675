package weft.device.tcp.stream;

import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.util.SplittableRandom;

/** A socket in memory. It yields given bytes in random pieces, and takes a random share of each write. */
final class ScriptedChannel implements ByteChannel {
    private final SplittableRandom random;
    private ByteBuffer input = ByteBuffer.allocate(0);

    ScriptedChannel(SplittableRandom random) {
        this.random = random;
    }

    void supply(byte[] bytes) {
        input = ByteBuffer.wrap(bytes);
    }

    boolean drained() {
        return !input.hasRemaining();
    }

    @Override
    public int read(ByteBuffer target) {
        int count = share(Math.min(input.remaining(), target.remaining()));
        target.put(input.slice(input.position(), count));
        input.position(input.position() + count);
        return count;
    }

    @Override
    public int write(ByteBuffer source) {
        int count = share(source.remaining());
        source.position(source.position() + count);
        return count;
    }

    private int share(int count) {
        return random.nextInt(4) == 0 ? random.nextInt(count + 1) : count;
    }

    @Override
    public boolean isOpen() {
        return true;
    }

    @Override
    public void close() {}
}
