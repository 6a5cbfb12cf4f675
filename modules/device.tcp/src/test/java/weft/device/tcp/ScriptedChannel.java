package weft.device.tcp;

import java.nio.ByteBuffer;
import java.nio.channels.GatheringByteChannel;
import java.nio.channels.ScatteringByteChannel;
import java.util.SplittableRandom;

/** A socket in memory. It yields given bytes in random pieces, and takes a random share of each write. */
final class ScriptedChannel implements ScatteringByteChannel, GatheringByteChannel {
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
    public long read(ByteBuffer[] targets, int offset, int length) {
        long count = read(targets[offset]);
        return length == 1 || targets[offset].hasRemaining() ? count : count + read(targets, offset + 1, length - 1);
    }

    @Override
    public long read(ByteBuffer[] targets) {
        return read(targets, 0, targets.length);
    }

    @Override
    public int write(ByteBuffer source) {
        int count = share(source.remaining());
        source.position(source.position() + count);
        return count;
    }

    @Override
    public long write(ByteBuffer[] sources, int offset, int length) {
        long count = write(sources[offset]);
        return length == 1 || sources[offset].hasRemaining() ? count : count + write(sources, offset + 1, length - 1);
    }

    @Override
    public long write(ByteBuffer[] sources) {
        return write(sources, 0, sources.length);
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
