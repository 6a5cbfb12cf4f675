package weft.provider.mpxy;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import weft.device.Device;
import weft.device.Setting;
import weft.fabric.EndpointKind;
import weft.provider.mpxy.wire.CloseReason;
import weft.provider.mpxy.wire.Mcm;
import weft.provider.mpxy.wire.Mix;
import weft.provider.mpxy.wire.MixEvent;
import weft.provider.mpxy.wire.MixOp;
import weft.provider.support.link.BoundPort;
import weft.provider.support.link.Link;
import weft.provider.support.link.Protocol;
import weft.provider.support.link.ProtocolContext;
import weft.provider.support.link.RequestSink;
import weft.provider.support.link.Session;

/** Makes mpxy's links and listeners. */
record MpxyProtocol(ProtocolContext fabric, Proxy proxy) implements Protocol {
    // A wait that only spins can keep the daemon off the core. ProxyQueue's wait yields instead.
    static final Setting<Integer> NO_SPINNING = Setting.ofInt("mpxy.spin", 0, 0, 0, "Always 0.");

    @Override
    public EndpointKind nativeKind() {
        return EndpointKind.MESSAGE;
    }

    @Override
    public Link connect(Session session, InetSocketAddress remote, byte[] privateData) {
        return new ProxyLink(session, proxy, remote, null, privateData);
    }

    @Override
    public BoundPort listen(InetSocketAddress local, RequestSink requests) throws IOException {
        List<Device> serving = requests.candidatesAt(local.getAddress());
        String names = serving.stream().map(Device::name).collect(Collectors.joining(","));
        // The fabric's own queue enforces the backlog, which does not count requests that the program holds.
        ByteBuffer request = Mix.request(MixOp.LISTEN, 0).putInt(28, Integer.MAX_VALUE);
        Mix.putText(Mix.putAddress(request, 8, local), 32, Mix.NAMES_BYTES, names);
        int port = proxy.listen(request, new Requests(fabric, proxy, requests, serving));
        return new BoundPort(new InetSocketAddress(local.getAddress(), port), serving, () -> proxy.stopListening(port));
    }

    private record Requests(ProtocolContext fabric, Proxy proxy, RequestSink queue, List<Device> devices)
            implements Proxy.Handler {

        @Override
        public void onEvent(MixEvent request) {
            Optional<Device> device = devices.stream()
                    .filter(it -> it.name().equals(request.text()))
                    .findFirst();
            if (device.isEmpty()) {
                proxy.end(MixOp.CM_REJECT, request.connection(), CloseReason.BUSY.in(Mcm.Op.REJ_CM));
            } else if (request.content().stream() != (queue.options().kind() == EndpointKind.STREAM)) {
                fabric.counters().increment("requests_of_another_kind");
                proxy.end(MixOp.CM_REJECT, request.connection(), CloseReason.WRONG_KIND.in(Mcm.Op.REJ_CM));
            } else {
                new ProxyRequest(proxy, device.get(), request).offerTo(queue);
            }
        }

        @Override
        public void onDaemonLost(String why) {
            queue.close();
        }
    }
}
