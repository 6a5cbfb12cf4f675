package weft.provider.rsocket;

import java.lang.foreign.MemorySegment;
import java.util.function.BooleanSupplier;
import weft.device.Access;
import weft.device.Adapter;
import weft.device.DeviceException;
import weft.device.MemoryRegion;
import weft.fabric.FabricException;
import weft.fabric.Region;
import weft.provider.support.common.Failures;
import weft.provider.support.link.MappedLink;
import weft.provider.support.memory.Regions;

/**
 * One connection's {@code riomap} and {@code riowrite}.
 *
 * @param regions the program's memory
 * @param adapter what carries the connection
 * @param channel its flow control
 * @param flowing whether the queue pair takes posts
 */
record MappedWriter(Regions regions, Adapter adapter, Channel channel, BooleanSupplier flowing) implements MappedLink {
    @Override
    public void map(Region region, long offset) throws FabricException {
        MemoryRegion memory;
        try {
            memory = regions.on(adapter, region);
        } catch (DeviceException e) {
            throw Failures.cannot("map a region", e);
        }
        long size = region.segment().byteSize();
        if (!regions.access(region).contains(Access.REMOTE_WRITE) || size > Integer.MAX_VALUE) {
            throw new IllegalArgumentException("a mapped region needs Access.REMOTE_WRITE, and less than 2 GiB");
        }
        Span span = new Span(memory.address(), memory.remoteKey(), (int) size);
        channel.mappings.offer(new Mappings.Mapping(offset, span));
        channel.markChores();
    }

    @Override
    public void unmap(long offset) {
        channel.mappings.withdraw(offset);
    }

    @Override
    public int write(MemorySegment source, long offset, int length, long mappedOffset) throws FabricException {
        return flowing.getAsBoolean() ? channel.writeMapped(source, offset, length, mappedOffset) : 0;
    }
}
