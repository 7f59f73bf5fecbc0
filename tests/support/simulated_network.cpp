#include "tests/support/simulated_network.h"

#include "base/hash.h"
#include "base/random.h"
#include "net/wire.h"

namespace cleave::core {

using namespace std::chrono_literals;

class SimulatedNetwork::Endpoint final : public Transport {
 public:
  Endpoint(SimulatedNetwork& network, std::string address) : network_(network), address_(std::move(address)) {}
  ~Endpoint() override {
    const Lock lock(network_.mutex_);
    network_.mailboxes_.erase(address_);
  }

  std::uint16_t port() const override { return 0; }
  Time now() const override {
    const Lock lock(network_.mutex_);
    return network_.now_;
  }
  void send(const Route& to, std::string_view header, std::string_view payload) override {
    network_.send(address_, to, std::string(header).append(payload));
  }
  bool receive(const std::function<void(const Route&, std::string_view)>& accept) override {
    Lock lock(network_.mutex_);
    auto& packets = network_.mailboxes_.at(address_).packets;
    if (packets.empty() || packets.begin()->first > network_.now_) return false;
    const Packet packet = std::move(packets.extract(packets.begin()).mapped());
    lock.unlock();
    accept(packet.from, packet.bytes);
    return true;
  }
  void wait(std::chrono::milliseconds timeout) override { network_.wait(address_, timeout); }
  void wake() override {
    const Lock lock(network_.mutex_);
    network_.mailboxes_.at(address_).woken = true;
    network_.changed_.notify_all();
  }
  Trouble trouble(const std::string& /*address*/) override { return Trouble::none; }
  void hang_up(const std::string& /*address*/) override {}

 private:
  SimulatedNetwork& network_;
  std::string address_;
};

std::unique_ptr<Transport> SimulatedNetwork::attach(const std::string& address) {
  const Lock lock(mutex_);
  mailboxes_[address];
  return std::make_unique<Endpoint>(*this, address);
}

void SimulatedNetwork::begin(Faults faults) {
  const Lock lock(mutex_);
  faults_ = std::move(faults);
}

void SimulatedNetwork::send(const std::string& from, const Route& to, std::string bytes) {
  const Lock lock(mutex_);
  if (is_dead(from) || is_dead(to.name) || !mailboxes_.contains(to.name)) return;
  const Faults none;
  const Faults& faults = faults_ ? *faults_ : none;
  if (faults.severed.contains(from) && faults.severed.contains(to.name)) return;
  if (faults_ && PacketHeader::of(bytes)->kind == PacketKind::data) ++data_packets_;
  Random random(draw(faults.seed ^ hash_bytes(from), mailboxes_.at(from).sent++));
  const int copies = random.next_below(100) < faults.drop_percent     ? 0
                     : random.next_below(100) < faults.repeat_percent ? 2
                                                                      : 1;
  for (int copy = 0; copy < copies; ++copy) {
    const std::chrono::milliseconds delay(random.next_below(4) == 0 ? random.next_below(faults.longest_delay_ms + 1)
                                                                    : 0);
    mailboxes_.at(to.name).packets.emplace(now_ + delay, Packet{{from, !to.dialled}, bytes});
  }
  changed_.notify_all();
}

void SimulatedNetwork::wait(const std::string& address, std::chrono::milliseconds timeout) {
  Lock lock(mutex_);
  Mailbox& own = mailboxes_.at(address);
  own.deadline = now_ + timeout;
  while (next_event(own) > now_) {
    // The short real wait lets the nodes' worker threads run before time moves on.
    if (changed_.wait_for(mutex_, 100us) || !faults_) continue;
    Transport::Time next = Transport::Time::max();
    for (const auto& [name, mailbox] : mailboxes_) next = std::min(next, next_event(mailbox));
    if (next <= now_) continue;
    now_ = next;
    changed_.notify_all();
  }
  own.deadline.reset();
  own.woken = false;
}

Transport::Time SimulatedNetwork::next_event(const Mailbox& mailbox) const {
  if (!mailbox.deadline || mailbox.woken) return now_;
  return mailbox.packets.empty() ? *mailbox.deadline : std::min(*mailbox.deadline, mailbox.packets.begin()->first);
}

bool SimulatedNetwork::is_dead(const std::string& address) const {
  return faults_ && faults_->deaths.contains(address) && data_packets_ >= faults_->deaths.at(address);
}

}  // namespace cleave::core
