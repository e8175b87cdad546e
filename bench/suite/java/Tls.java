import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.Signature;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.HexFormat;
import javax.crypto.KEM;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.TrustManagerFactory;

/** Handshakes and transfers between two TLS engines, with keys and certificates that are made for the run. */
public class Tls {
    private static final String AES = "TLS_AES_256_GCM_SHA384", CHACHA = "TLS_CHACHA20_POLY1305_SHA256";

    /** One value in DER, of less than 64 KB. */
    static byte[] encode(int tag, byte[]... parts) {
        ByteArrayOutputStream content = new ByteArrayOutputStream(), value = new ByteArrayOutputStream();
        for (byte[] part : parts) content.writeBytes(part);
        value.write(tag);
        if (content.size() >= 128) value.write(content.size() >= 256 ? 0x82 : 0x81);
        if (content.size() >= 256) value.write(content.size() >> 8);
        value.write(content.size());
        value.writeBytes(content.toByteArray());
        return value.toByteArray();
    }

    /** A context that has, and trusts, one self-signed certificate. */
    static SSLContext context(String algorithm, int bits, String signing, String signingInDer) throws Exception {
        KeyPairGenerator generator = KeyPairGenerator.getInstance(algorithm);
        generator.initialize(bits);
        KeyPair keys = generator.generateKeyPair();
        HexFormat hex = HexFormat.of();
        byte[] method = encode(0x30, hex.parseHex(signingInDer));
        byte[] name =
            encode(0x30, encode(0x31, encode(0x30, hex.parseHex("0603550403"), encode(0xc, "peer".getBytes()))));
        byte[] validity =
            encode(0x30, encode(0x17, "200101000000Z".getBytes()), encode(0x18, "99991231235959Z".getBytes()));
        byte[] body = encode(0x30, hex.parseHex("020101"), method, name, validity, name, keys.getPublic().getEncoded());
        Signature signer = Signature.getInstance(signing);
        signer.initSign(keys.getPrivate());
        signer.update(body);
        byte[] signed = encode(0x30, body, method, encode(3, new byte[1], signer.sign()));
        Certificate[] chain = {
            CertificateFactory.getInstance("X.509").generateCertificate(new ByteArrayInputStream(signed))};

        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        store.setKeyEntry("peer", keys.getPrivate(), new char[0], chain);
        KeyManagerFactory own = KeyManagerFactory.getInstance("SunX509");
        own.init(store, new char[0]);
        TrustManagerFactory trusted = TrustManagerFactory.getInstance("PKIX");
        trusted.init(store);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(own.getKeyManagers(), trusted.getTrustManagers(), null);
        return context;
    }

    static final class Connection {
        private static final ByteBuffer UP = ByteBuffer.allocate(1 << 16), DOWN = ByteBuffer.allocate(1 << 16);
        private static final ByteBuffer RECEIVED = ByteBuffer.allocate(1 << 16), NOTHING = ByteBuffer.allocate(0);
        private final SSLEngine client, server;

        /** The engines have no peer's name, so no session is resumed. */
        Connection(SSLContext context, String suite, String group) throws SSLException {
            SSLParameters parameters = new SSLParameters(new String[] {suite});
            parameters.setNamedGroups(new String[] {group});
            client = context.createSSLEngine();
            server = context.createSSLEngine();
            for (SSLEngine engine : new SSLEngine[] {client, server}) {
                engine.setUseClientMode(engine == client);
                engine.setSSLParameters(parameters);
                engine.beginHandshake();
            }
            while (isBusy(client, UP) || isBusy(server, DOWN)) {
                send(client, UP, server, NOTHING);
                send(server, DOWN, client, NOTHING);
            }
        }

        private static boolean isBusy(SSLEngine engine, ByteBuffer wire) {
            return engine.getHandshakeStatus() != HandshakeStatus.NOT_HANDSHAKING || wire.position() > 0;
        }

        private static int send(SSLEngine from, ByteBuffer wire, SSLEngine to, ByteBuffer data) throws SSLException {
            from.wrap(data, wire);
            int size = to.unwrap(wire.flip(), RECEIVED.clear()).bytesProduced();
            wire.compact();
            for (Runnable task; (task = to.getDelegatedTask()) != null;) task.run();
            return size;
        }

        long transfer(ByteBuffer message, int count) throws SSLException {
            long size = 0;
            for (int i = 0; i < count; i++) size += send(client, UP, server, message.clear());
            return size;
        }
    }

    /** The post-quantum steps of a handshake, which this version of TLS does not offer yet. */
    static long lattices(KeyPair exchange, KeyPair identity) throws Exception {
        KEM kem = KEM.getInstance("ML-KEM");
        byte[] sent = kem.newEncapsulator(exchange.getPublic()).encapsulate().encapsulation();
        Signature signer = Signature.getInstance("ML-DSA");
        signer.initSign(identity.getPrivate());
        signer.update(sent);
        byte[] signature = signer.sign();
        signer.initVerify(identity.getPublic());
        signer.update(sent);
        return signer.verify(signature)
            ? kem.newDecapsulator(exchange.getPrivate()).decapsulate(sent).getEncoded().length
            : 0;
    }

    public static void main(String[] args) throws Exception {
        SSLContext curve = context("EC", 256, "SHA256withECDSA", "06082a8648ce3d040302");
        SSLContext rsa = context("RSA", 2048, "SHA256withRSA", "06092a864886f70d01010b0500");
        ByteBuffer small = ByteBuffer.allocate(100), large = ByteBuffer.allocate(16_000);
        Cases.time("handshake_ecdsa_p256", 1, () -> new Connection(curve, AES, "secp256r1").transfer(small, 1));
        Cases.time("handshake_ecdsa_x25519", 1, () -> new Connection(curve, AES, "x25519").transfer(small, 1));
        Cases.time("handshake_rsa_x25519", 1, () -> new Connection(rsa, AES, "x25519").transfer(small, 1));
        KeyPair exchange = KeyPairGenerator.getInstance("ML-KEM").generateKeyPair();
        KeyPair identity = KeyPairGenerator.getInstance("ML-DSA").generateKeyPair();
        Cases.time("ml_kem_and_dsa", 1, () -> lattices(exchange, identity));
        Connection aes = new Connection(curve, AES, "x25519"), chacha = new Connection(curve, CHACHA, "x25519");
        Cases.time("aes_gcm_100", 200, () -> aes.transfer(small, 200));
        Cases.time("aes_gcm_16k", 50, () -> aes.transfer(large, 50));
        Cases.time("chacha_100", 200, () -> chacha.transfer(small, 200));
        Cases.time("chacha_16k", 50, () -> chacha.transfer(large, 50));
    }
}
