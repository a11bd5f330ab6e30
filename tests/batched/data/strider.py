"""A twelve-jointed walker with a reward of the Isaac Lab kind. Joints that swing in turn push it along."""

import torch
from shapes import DirectEnv

JOINTS, SUBSTEPS, DT = 12, 4, 0.005


class Cfg:
    lin_vel_reward_scale = 1.5
    yaw_rate_reward_scale = 0.5
    z_vel_reward_scale = -2.0
    ang_vel_reward_scale = -0.05
    joint_torque_reward_scale = -2.5e-5
    joint_accel_reward_scale = -2.5e-7
    action_rate_reward_scale = -0.01
    air_time_reward_scale = 0.05
    contact_reward_scale = -1.0
    flat_orientation_reward_scale = -5.0
    joint_limit_reward_scale = -0.5
    fall_reward_scale = -20.0


class Strider(DirectEnv):
    def __init__(self, width=1024, length=1000, device="cpu"):
        super().__init__(width, JOINTS, length, device)
        self.cfg = Cfg()
        generator = torch.Generator().manual_seed(0)
        self.coupling = (torch.eye(JOINTS) + 0.05 * torch.randn(JOINTS, JOINTS, generator=generator)).to(
            device
        )
        self.reaction = 0.004 * torch.randn(JOINTS, 4, generator=generator).to(device)
        self.joint_pos, self.joint_vel, self.actions, self.previous_actions = torch.zeros(
            4, width, JOINTS, device=device
        )
        # Height, roll, pitch and yaw.
        self.pose, self.twist = torch.zeros(2, width, 4, device=device)
        self.speed = torch.zeros(width, device=device)

    def _pre_physics_step(self, actions):
        self.previous_actions, self.actions = self.actions, actions.clone()
        for _ in range(SUBSTEPS):
            self.torque = (40 * (self.actions - self.joint_pos) - 2 * self.joint_vel).clamp(-40, 40)
            self.joint_acc = 5 * self.torque @ self.coupling - 10 * torch.sin(self.joint_pos)
            self.joint_vel = self.joint_vel + DT * self.joint_acc
            self.joint_pos = self.joint_pos + DT * self.joint_vel
            self.contact = torch.sigmoid(-6 * self.joint_pos[:, 2::3])
            push = (self.contact * torch.tanh(-0.3 * self.joint_vel[:, 1::3])).sum(dim=1)
            self.speed = self.speed + DT * (6 * push - 3 * self.speed)
            self.twist = self.twist + DT * (self.joint_acc @ self.reaction - 30 * self.pose - 4 * self.twist)
            self.pose = self.pose + DT * self.twist

    def _get_observations(self):
        state = [self.speed[:, None], self.pose, self.twist, self.joint_pos, self.joint_vel, self.actions]
        return {"policy": torch.cat(state, dim=-1)}

    def _get_dones(self):
        self.fallen = self.pose[:, 1:3].abs().amax(dim=1) > 0.3
        return self.fallen, self.episode_length_buf >= self.max_episode_length - 1

    def _get_rewards(self):
        lin_vel_error = torch.square(self.speed - 1.0)
        yaw_rate_error = torch.square(self.twist[:, 3])
        z_vel = torch.square(self.twist[:, 0])
        ang_vel = torch.sum(torch.square(self.twist[:, 1:3]), dim=1)
        joint_torques = torch.sum(torch.square(self.torque), dim=1)
        joint_accel = torch.sum(torch.square(self.joint_acc), dim=1)
        action_rate = torch.sum(torch.square(self.actions - self.previous_actions), dim=1)
        air_time = torch.sum(0.5 - self.contact, dim=1) * (self.speed > 0.1)
        contacts = torch.sum(self.joint_pos[:, 0::3] < -0.8, dim=1)
        tilt = torch.sum(torch.square(self.pose[:, 1:3]), dim=1)
        beyond = torch.sum((self.joint_pos.abs() - 0.8).clamp(min=0), dim=1)
        rewards = {
            "track_lin_vel": torch.exp(-lin_vel_error / 0.25) * self.cfg.lin_vel_reward_scale * self.step_dt,
            "track_yaw": torch.exp(-yaw_rate_error / 0.25) * self.cfg.yaw_rate_reward_scale * self.step_dt,
            "lin_vel_z": z_vel * self.cfg.z_vel_reward_scale * self.step_dt,
            "ang_vel_xy": ang_vel * self.cfg.ang_vel_reward_scale * self.step_dt,
            "dof_torques": joint_torques * self.cfg.joint_torque_reward_scale * self.step_dt,
            "dof_acc": joint_accel * self.cfg.joint_accel_reward_scale * self.step_dt,
            "action_rate": action_rate * self.cfg.action_rate_reward_scale * self.step_dt,
            "feet_air_time": air_time * self.cfg.air_time_reward_scale * self.step_dt,
            "undesired_contacts": contacts * self.cfg.contact_reward_scale * self.step_dt,
            "flat_orientation": tilt * self.cfg.flat_orientation_reward_scale * self.step_dt,
            "dof_limits": beyond * self.cfg.joint_limit_reward_scale * self.step_dt,
            "fall": self.fallen.float() * self.cfg.fall_reward_scale * self.step_dt,
        }
        return torch.sum(torch.stack(list(rewards.values())), dim=0)

    def _reset_idx(self, env_ids):
        super()._reset_idx(env_ids)
        self.joint_pos[env_ids] = 0.1 * torch.randn(len(env_ids), JOINTS, device=self.device)
        for buffer in (self.joint_vel, self.actions, self.pose, self.twist, self.speed):
            buffer[env_ids] = 0
