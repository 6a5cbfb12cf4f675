package weft.cli.peer;

import java.io.IOException;
import weft.fabric.Address;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;

/** Two fabrics in this process, with a link between them. */
public record LinkedPair(Fabric listening, CommandLink accepted, Fabric connecting, CommandLink connected)
        implements AutoCloseable {
    public static LinkedPair over(String route) throws IOException {
        Address address = Address.parse(route + "://127.0.0.1:0");
        var options = EndpointOptions.of(EndpointKind.STREAM);
        Fabric listening = Fabric.open(address);
        Fabric connecting = Fabric.open(address);
        try (var listener = listening.connections().listen(address, options)) {
            var connected = connecting.connections().connect(listener.address(), connecting.createQueue(1), options);
            var accepted = listener.await(options.timeout()).accept(listening.createQueue(1));
            connected.awaitConnected();
            accepted.awaitConnected();
            return new LinkedPair(listening, new CommandLink(accepted), connecting, new CommandLink(connected));
        }
    }

    @Override
    public void close() {
        accepted.close();
        connected.close();
        listening.close();
        connecting.close();
    }
}
