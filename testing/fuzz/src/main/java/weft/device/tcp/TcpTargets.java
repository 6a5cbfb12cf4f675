package weft.device.tcp;

import static weft.fuzz.Oracles.require;

import java.net.InetAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import weft.device.Adapter;
import weft.device.AllowedUsers;
import weft.device.tcp.stream.FrameScript;
import weft.device.tcp.wire.Iwarp;
import weft.device.tcp.wire.MpaFrame;
import weft.fuzz.FuzzTarget;

/** MPA's greetings, the frames of a connection, and datagrams. */
public final class TcpTargets {
    private TcpTargets() {}

    /** The targets. */
    public static List<FuzzTarget> all() {
        MpaFrame request = MpaFrame.request(true, new byte[] {1, 2, 3});
        MpaFrame old = new MpaFrame(true, 1, 1, 1, new byte[0]);
        return List.of(
                greeting("tcp.mpa-request", true, List.of(request, old)),
                greeting(
                        "tcp.mpa-reply",
                        false,
                        List.of(request.acceptance(false, new byte[1]), request.rejection(new byte[0]))),
                FuzzTarget.decoder("tcp.frames", FrameScript::seeds, FrameScript::play),
                FuzzTarget.decoder("tcp.datagram", DatagramScript::seeds, DatagramScript::play));
    }

    private static FuzzTarget greeting(String name, boolean request, List<MpaFrame> examples) {
        return FuzzTarget.codec(
                        name, input -> read(input, request), it -> it.encode().array(), examples)
                .refusingWith(ProtocolException.class);
    }

    private static @Nullable MpaFrame read(byte[] input, boolean request) throws ProtocolException {
        ByteBuffer bytes = ByteBuffer.allocate(MpaFrame.HEADER + MpaFrame.MAX_BODY);
        for (byte next : input) {
            if (MpaFrame.size(bytes.put(next), request) == bytes.position()) {
                MpaFrame greeting = MpaFrame.decode(bytes, request);
                require(greeting.readWindow() <= Iwarp.READ_WINDOW, "a window that can be kept", greeting);
                return greeting;
            }
        }
        return null;
    }

    /** A device on the loopback address whose keys and numbers are the same in every run. */
    static Adapter adapter() {
        return new TcpDevice(FrameScript.seededHost(), Duration.ofSeconds(10), false, AllowedUsers.SAME)
                .adapterAt(InetAddress.getLoopbackAddress());
    }
}
