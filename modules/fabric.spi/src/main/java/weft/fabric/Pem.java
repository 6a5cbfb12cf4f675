package weft.fabric;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.interfaces.RSAKey;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedTrustManager;
import org.jspecify.annotations.Nullable;

/** Makes an {@link SSLContext} from PEM files, as openssl, certbot and cert-manager write them. */
public final class Pem {
    private static final int LARGEST_FILE = 4 << 20;
    private static final Pattern BLOCK =
            Pattern.compile("-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END \\1-----", Pattern.DOTALL);
    private static final int DER_OCTET_STRING = 0x04;
    private static final int DER_SEQUENCE = 0x30;
    private static final byte[] DER_VERSION_0 = {0x02, 1, 0};

    private Pem() {}

    /**
     * Reads the files once, and returns a context for {@link ConnectionOptions#withTls}.
     *
     * @param certificate this side's certificate, followed by any intermediate ones; null for a client that has none
     * @param key its unencrypted RSA, EC or EdDSA key, as PKCS #8, PKCS #1 or SEC 1; null if it is in the same file
     * @param authorities the certificates to trust, and no others; null for the JDK's public authorities, which
     *     vouch for servers and never for clients
     * @throws IOException naming the file, if it cannot be read or does not hold what it should
     */
    public static SSLContext context(@Nullable Path certificate, @Nullable Path key, @Nullable Path authorities)
            throws IOException {
        if (certificate == null && key != null) {
            throw new IllegalArgumentException("the key " + key + " needs its certificate");
        }
        try {
            SSLContext context = SSLContext.getInstance("TLSv1.3");
            context.init(
                    certificate == null ? null : identity(certificate, key == null ? certificate : key),
                    authorities == null ? publicAuthorities() : trust(authorities),
                    null);
            return context;
        } catch (GeneralSecurityException e) {
            throw new IOException("cannot set up TLS 1.3: " + e.getMessage(), e);
        }
    }

    private static KeyManager[] identity(Path certificate, Path key) throws IOException, GeneralSecurityException {
        Certificate[] chain = certificates(certificate).toArray(Certificate[]::new);
        KeyStore store = emptyStore();
        store.setKeyEntry("own", privateKey(key, chain[0].getPublicKey(), certificate), new char[0], chain);
        var managers = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        managers.init(store, new char[0]);
        return managers.getKeyManagers();
    }

    private static TrustManager[] trust(Path authorities) throws IOException, GeneralSecurityException {
        KeyStore store = emptyStore();
        for (Certificate authority : certificates(authorities)) {
            store.setCertificateEntry("authority " + store.size(), authority);
        }
        return trustManagers(store);
    }

    private static TrustManager[] publicAuthorities() throws GeneralSecurityException {
        return new TrustManager[] {new PublicAuthorities((X509ExtendedTrustManager) trustManagers(null)[0])};
    }

    private static TrustManager[] trustManagers(@Nullable KeyStore store) throws GeneralSecurityException {
        var managers = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        managers.init(store);
        return managers.getTrustManagers();
    }

    /** The store never leaves memory, and PKCS #12 would spend a long time deriving a key to protect it. */
    private static KeyStore emptyStore() throws IOException, GeneralSecurityException {
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        return store;
    }

    private static List<Certificate> certificates(Path file) throws IOException {
        var found = new ArrayList<Certificate>();
        for (MatchResult block : blocks(file, "CERTIFICATE")) {
            try {
                found.add(CertificateFactory.getInstance("X.509")
                        .generateCertificate(new ByteArrayInputStream(decode(block))));
            } catch (GeneralSecurityException | IllegalArgumentException e) {
                throw new IOException("cannot use " + file + ": certificate " + (found.size() + 1) + " is damaged", e);
            }
        }
        return found;
    }

    private static PrivateKey privateKey(Path file, PublicKey expected, Path certificate) throws IOException {
        MatchResult block = blocks(file, "PRIVATE KEY").getFirst();
        if (block.group(1).startsWith("ENCRYPTED") || block.group(2).contains("Proc-Type:")) {
            throw new IOException(
                    "cannot use " + file + ": the key has a passphrase; write a copy without one with openssl pkey");
        }
        Exception cause = null;
        try {
            byte[] encoded = block.group(1).equals("PRIVATE KEY") ? decode(block) : toPkcs8(decode(block), expected);
            PrivateKey key =
                    KeyFactory.getInstance(expected.getAlgorithm()).generatePrivate(new PKCS8EncodedKeySpec(encoded));
            if (arePair(key, expected)) {
                return key;
            }
        } catch (GeneralSecurityException | IllegalArgumentException e) {
            cause = e;
        }
        throw new IOException(
                "cannot use " + file + ": it is not the key of the first certificate in " + certificate, cause);
    }

    private static boolean arePair(PrivateKey key, PublicKey expected) throws GeneralSecurityException {
        if (key instanceof RSAKey own && expected instanceof RSAKey other) {
            return own.getModulus().equals(other.getModulus());
        }
        Signature signature =
                Signature.getInstance(key.getAlgorithm().equals("EC") ? "SHA256withECDSA" : key.getAlgorithm());
        signature.initSign(key);
        signature.update((byte) 0);
        byte[] signed = signature.sign();
        signature.initVerify(expected);
        signature.update((byte) 0);
        return signature.verify(signed);
    }

    /** The JDK reads only PKCS #8, which is an older key behind the algorithm that starts the public key's encoding. */
    private static byte[] toPkcs8(byte[] key, PublicKey expected) {
        byte[] info = expected.getEncoded();
        int start = info[1] < 0 ? 2 + (info[1] & 0x7f) : 2;
        byte[] algorithm = Arrays.copyOfRange(info, start, start + 2 + info[start + 1]);
        return der(DER_SEQUENCE, DER_VERSION_0, algorithm, der(DER_OCTET_STRING, key));
    }

    private static byte[] der(int tag, byte[]... parts) {
        int length = Arrays.stream(parts).mapToInt(part -> part.length).sum();
        var out = new ByteArrayOutputStream();
        out.write(tag);
        if (length > 0xff) {
            out.write(0x82);
            out.write(length >> 8);
        } else if (length > 0x7f) {
            out.write(0x81);
        }
        out.write(length);
        Arrays.stream(parts).forEach(out::writeBytes);
        return out.toByteArray();
    }

    /** Returns the blocks whose labels end as given, of which there is at least one. Other text is ignored. */
    private static List<MatchResult> blocks(Path file, String label) throws IOException {
        String text;
        try (InputStream in = new FileInputStream(file.toFile())) {
            text = new String(in.readNBytes(LARGEST_FILE + 1), ISO_8859_1);
        } catch (IOException e) {
            throw new IOException("cannot read " + e.getMessage(), e);
        }
        if (text.length() > LARGEST_FILE) {
            throw new IOException("cannot use " + file + ": it is larger than 4 MiB, so it is no PEM file");
        }
        // Without its zero bytes, ASCII that was saved as UTF-16 is ASCII again.
        List<MatchResult> blocks = BLOCK.matcher(text.replace("\0", ""))
                .results()
                .filter(block -> block.group(1).endsWith(label))
                .toList();
        if (blocks.isEmpty()) {
            throw new IOException(
                    "cannot use " + file + ": it has no PEM block from BEGIN " + label + " to END " + label);
        }
        return blocks;
    }

    private static byte[] decode(MatchResult block) {
        return Base64.getMimeDecoder().decode(block.group(2));
    }
}
