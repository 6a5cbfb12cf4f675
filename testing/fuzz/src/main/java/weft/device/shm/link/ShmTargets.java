package weft.device.shm.link;

import static weft.fuzz.Oracles.require;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import weft.device.shm.memory.PeerMapping;
import weft.fuzz.FuzzTarget;
import weft.fuzz.Oracles;

/** What peers on shm say on their socket. */
public final class ShmTargets {
    private ShmTargets() {}

    /** The targets. */
    public static List<FuzzTarget> all() {
        return List.of(FuzzTarget.decoder("shm.message", ShmTargets::seeds, ShmTargets::read)
                .refusingWith(IOException.class));
    }

    private static List<byte[]> seeds() {
        return Stream.of(ShmMessage.Type.values())
                .map(type -> {
                    ShmMessage message = new ShmMessage(type);
                    message.host = new byte[] {127, 0, 0, 1};
                    message.privateData = new byte[] {1, 2, 3};
                    message.pairs =
                            type == ShmMessage.Type.REQUEST ? null : new ShmMessage.Pairs(ShmMessage.address(1, 2), 3);
                    message.grants.add(new PeerMapping.Grant(1, 2, 3, 4096, 8192));
                    return message.encode();
                })
                .toList();
    }

    private static boolean read(byte[] input) throws IOException {
        ShmMessage message =
                ShmMessage.decode(MemorySegment.ofArray(input), Math.min(input.length, ShmMessage.LONGEST));
        require(
                message.privateData.length <= ShmMessage.PRIVATE_DATA,
                "private data within its limit",
                message.privateData.length);
        Oracles.roundTrip(
                fields(message),
                bytes -> fields(ShmMessage.decode(MemorySegment.ofArray(bytes), bytes.length)),
                _ -> message.encode());
        return true;
    }

    private static List<?> fields(ShmMessage it) {
        return Arrays.asList(
                it.type, it.number, ByteBuffer.wrap(it.host), ByteBuffer.wrap(it.privateData), it.pairs, it.grants);
    }
}
